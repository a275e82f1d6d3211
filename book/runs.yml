classify:
  notebook: classify
  discussion: discussion/classify.md

table1:
  notebook: table1
  parameters: {corpus: imdb}
  discussion: discussion/table1.md

pictures:
  notebook: pictures
  parameters: {corpus: imdb}
  discussion: discussion/pictures.md

scree:
  notebook: scree
  parameters: {corpus: imdb}
  discussion: discussion/scree.md

noise:
  notebook: noise
  parameters: {corpus: imdb}
  discussion: discussion/noise.md

cost:
  notebook: cost
  parameters: {corpus: imdb}
  discussion: discussion/cost.md

curvature-imdb:
  notebook: curvature
  title: The Hessian on IMDB
  parameters:
    corpus: imdb
  discussion: discussion/curvature-imdb.md

table1-restaurants:
  notebook: table1
  parameters: {corpus: yelp-restaurants}
  title: "Accuracy against rank, on the stand-in"

pictures-restaurants:
  notebook: pictures
  parameters: {corpus: yelp-restaurants}
  title: "Pictures of the latent space, on the stand-in"

scree-restaurants:
  notebook: scree
  parameters: {corpus: yelp-restaurants}
  title: "Choosing the rank, on the stand-in"

noise-restaurants:
  notebook: noise
  parameters: {corpus: yelp-restaurants}
  title: "Noise, on the stand-in"

cost-restaurants:
  notebook: cost
  parameters: {corpus: yelp-restaurants}
  title: "Cost, on the stand-in"

curvature-yelp-restaurants:
  notebook: curvature
  title: The Hessian on restaurant reviews (a stand-in for Yelp)
  parameters:
    corpus: yelp-restaurants
    ranks: [10, 50, 200]
    other_epochs: [2, 30]
    small_seeds: 3
    small_steps: 2000
  discussion: discussion/curvature-yelp-restaurants.md

five-documents:
  notebook: five-documents
  discussion: discussion/five-documents.md

corpus-statistics:
  notebook: corpus-statistics
  discussion: discussion/corpus-statistics.md

hybrid-20newsgroups:
  notebook: hybrid-news
  title: Hybrid SVD on 20 Newsgroups
  parameters:
    corpus: 20newsgroups
    Cs: [0.03, 0.1, 0.3, 1, 3, 10]
    vocabulary_sizes: [1000, 5000, 20000, 75000]
    training_sizes: [100, 300, 1000, 3000]
  discussion: discussion/hybrid-20newsgroups.md

hybrid-bbc:
  notebook: hybrid-news
  title: Hybrid SVD on BBC News
  parameters:
    vocabulary_sizes: [1000, 2500, 5000]
    training_sizes: [50, 150, 400]
    sparse_terms: 0
  discussion: discussion/hybrid-bbc.md

hybrid-paper-reviews:
  notebook: hybrid-reviews
  title: Hybrid SVD on Paper Reviews
  discussion: discussion/hybrid-paper-reviews.md

hybrid-20newsgroups-spacy:
  notebook: hybrid-news
  title: 20 Newsgroups with spaCy's vectors (a file that you cannot download)
  parameters:
    corpus: 20newsgroups
    vectors: spacy-en.vec.gz
    Cs: [0.03, 0.1, 0.3, 1, 3, 10]
    ranks: [10, 30, 100]
    vocabulary_sizes: []
    training_sizes: []
    sparse_terms: 0
  discussion: discussion/hybrid-20newsgroups-spacy.md

hybrid-bbc-spacy:
  notebook: hybrid-news
  title: BBC News with spaCy's vectors (a file that you cannot download)
  parameters:
    vectors: spacy-en.vec.gz
    ranks: [10, 30, 100]
    vocabulary_sizes: []
    training_sizes: []
    sparse_terms: 0
  discussion: discussion/hybrid-bbc-spacy.md

hybrid-paper-reviews-spacy:
  notebook: hybrid-reviews
  title: Paper Reviews with spaCy's vectors (a file that you cannot download)
  parameters:
    vectors: spacy-es.vec.gz
    folds: 5
    label_rules: []
  discussion: discussion/hybrid-paper-reviews-spacy.md

similarities:
  notebook: similarities
  discussion: discussion/similarities.md

similarities-imdb:
  notebook: similarities
  parameters:
    corpus: imdb
    max_documents: 16000
    metric: accuracy
    stop_words: false
    betas: [0.01, 0.03, 0.1]
  title: Other similarities, on a sample of IMDB
  discussion: discussion/similarities-imdb.md

few-labels:
  notebook: few-labels
  parameters: {vectors: sentence-transformers/all-mpnet-base-v2}
  discussion: discussion/few-labels.md

few-labels-spacy:
  notebook: few-labels
  parameters: {vectors: spacy-en.vec.gz}
  title: A few labels, with spaCy's vectors (a file that you cannot download)
  discussion: discussion/few-labels-spacy.md

tasks:
  notebook: tasks
  discussion: discussion/tasks.md

folding:
  notebook: folding
  discussion: discussion/folding.md

learning:
  notebook: learning
  discussion: discussion/learning.md

joined-imdb:
  notebook: joined
  parameters: {corpus: imdb, group: movie, ngrams: 3}
  title: Joining the two studies on IMDB
  discussion: discussion/joined-imdb.md

joined-20newsgroups:
  notebook: joined
  parameters:
    corpus: 20newsgroups
    metric: macro_f1
    k: 300
    try_phrases: false
    betas: [0.005]
    fasttext_epochs: [20, 40]
  title: Joining the two studies on 20 Newsgroups
  discussion: discussion/joined-20newsgroups.md

findings:
  notebook: findings
  parameters:
    pages: &claims
      - table1
      - pictures
      - scree
      - noise
      - cost
      - curvature-imdb
      - hybrid-20newsgroups
      - hybrid-bbc
      - hybrid-paper-reviews
  reads: *claims

speed:
  notebook: speed
  discussion: discussion/speed.md

scale:
  notebook: scale
  discussion: discussion/scale.md

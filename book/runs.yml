classify:
  notebook: classify
  discussion: discussion/classify.md

table1:
  notebook: table1
  parameters: {corpus: imdb, Cs: [0.01, 0.03, 0.1, 1]}
  discussion: discussion/table1.md

pictures:
  notebook: pictures
  parameters: {corpus: imdb}
  discussion: discussion/pictures.md

scree:
  notebook: scree
  parameters: {corpus: imdb, ranks: [2, 10, 50, 200, 500, 1500]}
  discussion: discussion/scree.md

noise:
  notebook: noise
  parameters: {corpus: imdb, shares: [0.5, 0.75]}
  discussion: discussion/noise.md

cost:
  notebook: cost
  # Times vary more than scores, so their intervals need more runs.
  parameters: {corpus: imdb, ranks: [10, 100, 600], seeds: 10}
  discussion: discussion/cost.md

curvature-imdb:
  notebook: curvature
  title: The Hessian on IMDB
  parameters:
    corpus: imdb
  discussion: discussion/curvature-imdb.md

table1-restaurants:
  notebook: table1
  parameters:
    corpus: yelp-restaurants
    weightings: [binary]
    ranks: [2, 10, 50, 100, 200, 600, 1000, 1500]
    Cs: [0.03, 0.1, 0.3, 1]
  title: "Accuracy against rank, on the stand-in"

pictures-restaurants:
  notebook: pictures
  parameters: {corpus: yelp-restaurants}
  title: "Pictures of the latent space, on the stand-in"

scree-restaurants:
  notebook: scree
  parameters: {corpus: yelp-restaurants, weightings: [binary], ranks: [2, 10, 50, 200, 500, 1500]}
  title: "Choosing the rank, on the stand-in"

noise-restaurants:
  notebook: noise
  parameters: {corpus: yelp-restaurants, shares: [0.5]}
  title: "Noise, on the stand-in"

cost-restaurants:
  notebook: cost
  parameters: {corpus: yelp-restaurants, ranks: [10, 100, 600], whole_epochs: 0}
  title: "Cost, on the stand-in"

curvature-yelp-restaurants:
  notebook: curvature
  title: The Hessian on restaurant reviews (a stand-in for Yelp)
  parameters:
    corpus: yelp-restaurants
    weightings: [binary]
    ranks: [10, 200]
    other_epochs: [2]
    small_seeds: 2
    small_steps: 2000

five-documents:
  notebook: five-documents
  discussion: discussion/five-documents.md

corpus-statistics:
  notebook: corpus-statistics
  parameters:
    others: [bbc, paper-reviews]
  discussion: discussion/corpus-statistics.md

hybrid-20newsgroups:
  notebook: hybrid-news
  title: Hybrid SVD on 20 Newsgroups
  parameters:
    corpus: 20newsgroups
    Cs: [0.1, 0.3, 1, 3, 10]
    vocabulary_sizes: [1000, 5000, 20000, 75000]
    training_sizes: [100, 300, 1000]
  discussion: discussion/hybrid-20newsgroups.md

hybrid-bbc:
  notebook: hybrid-news
  title: Hybrid SVD on BBC News
  parameters:
    Cs: [0.1, 0.3, 1, 3, 10, 30]
    ranks: [10, 30, 100, 300]
    vocabulary_sizes: [1000, 2500, 5000]
    training_sizes: [50, 150]
    sparse_terms: 0
  discussion: discussion/hybrid-bbc.md

hybrid-paper-reviews:
  notebook: hybrid-reviews
  title: Hybrid SVD on Paper Reviews
  parameters:
    Cs: [0.1, 1, 10, 100]
  discussion: discussion/hybrid-paper-reviews.md

hybrid-20newsgroups-spacy:
  notebook: hybrid-news
  title: 20 Newsgroups with spaCy's vectors (a file that you cannot download)
  parameters:
    corpus: 20newsgroups
    vectors: spacy-en.vec.gz
    betas: [0.01, 0.03, 0.1, 0.3]
    full_betas: [0.03]
    Cs: [0.1, 0.3, 1, 3, 10]
    ranks: [10, 30, 100]
    vocabulary_sizes: []
    training_sizes: []
    sparse_terms: 0

hybrid-bbc-spacy:
  notebook: hybrid-news
  title: BBC News with spaCy's vectors (a file that you cannot download)
  parameters:
    vectors: spacy-en.vec.gz
    betas: [0.01, 0.03, 0.1, 0.3]
    full_betas: [0.03]
    Cs: [0.1, 0.3, 1, 3, 10, 30]
    ranks: [10, 30, 100]
    vocabulary_sizes: []
    training_sizes: []
    sparse_terms: 0

hybrid-paper-reviews-spacy:
  notebook: hybrid-reviews
  title: Paper Reviews with spaCy's vectors (a file that you cannot download)
  parameters:
    vectors: spacy-es.vec.gz
    Cs: [0.1, 1, 10, 100]
    folds: 5
    label_rules: []

few-labels:
  notebook: few-labels
  parameters:
    vectors: sentence-transformers/all-mpnet-base-v2
    encoder: minilm
    other_sizes: [5, 0]
    Cs: [0.1, 0.3, 1.0, 3.0, 10.0]
  discussion: discussion/few-labels.md

few-labels-spacy:
  notebook: few-labels
  parameters:
    vectors: spacy-en.vec.gz
    other_sizes: []
    ranks: [100]
    betas: []
    Cs: [0.1, 0.3, 1.0, 3.0, 10.0]
  title: A few labels, with spaCy's vectors (a file that you cannot download)

tasks:
  notebook: tasks
  parameters: {max_documents: 8000}
  discussion: discussion/tasks.md

folding:
  notebook: folding
  parameters:
    Cs: [0.1, 0.3, 1, 3, 10]
  discussion: discussion/folding.md

learning:
  notebook: learning
  parameters: {powers: [0.5, 1, 1.5], Cs: [0.3, 1, 3, 10]}
  discussion: discussion/learning.md

ablation-imdb:
  notebook: ablation
  title: What does the SVD add on IMDB?
  parameters:
    corpus: imdb
    group: movie
    metric: accuracy
    ngrams: 3
    ranks: [3, 5, 10, 30]
    betas: [0.01]
    Cs: [0.03, 0.1, 0.3, 1, 3]
    source_betas: []
  discussion: discussion/ablation-imdb.md

ablation-20newsgroups:
  notebook: ablation
  title: What does the SVD add on 20 Newsgroups?
  parameters:
    corpus: 20newsgroups
    k: 300
    ranks: [5, 10, 30, 50, 100]
    scalings: [unit]
    phrase_weighting: tfidf
    phrase_eigenrec: 0.6
    phrase_bayes: 0
    Cs: [0.03, 0.1, 0.3, 1, 3]
  discussion: discussion/ablation-20newsgroups.md

explore:
  notebook: explore
  parameters: {corpus: banking77, topics: 77, searchable: 500}
  discussion: discussion/explore.md

five-minutes:
  notebook: five-minutes
  discussion: discussion/five-minutes.md

few-labels-banking77:
  notebook: few-labels
  parameters:
    corpus: banking77
    encoder: minilm
    stop_words: ""
    other_sizes: [5, 0]
    ranks: [300]
    unlabelled_betas: [0.1, 0.4]
    betas: []
    Cs: [0.1, 1.0, 10.0]
  title: A few labels, on short questions
  discussion: discussion/few-labels-banking77.md

search:
  notebook: search
  parameters: {encoder: minilm, query: kidney failure in children}
  discussion: discussion/search.md

plain-svd:
  notebook: plain-svd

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
  parameters: {epochs: 5}

commands:
  notebook: commands
  discussion: discussion/commands.md

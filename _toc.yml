format: jb-book
root: book/intro
parts:
  - caption: Start here
    chapters:
      - file: book/executed/classify
      - file: book/explorer
  - caption: Background
    chapters:
      - file: book/background/matrix
      - file: book/background/solvers
  - caption: "Study 1: a latent network"
    chapters:
      - file: book/study1/network
      - file: book/executed/table1
      - file: book/executed/pictures
      - file: book/executed/scree
      - file: book/executed/noise
      - file: book/executed/cost
      - file: book/study1/curvature
        sections:
          - file: book/executed/curvature-imdb
      - file: book/study1/stand-in
        sections:
          - file: book/executed/table1-restaurants
          - file: book/executed/pictures-restaurants
          - file: book/executed/scree-restaurants
          - file: book/executed/noise-restaurants
          - file: book/executed/cost-restaurants
          - file: book/executed/curvature-yelp-restaurants
  - caption: "Study 2: hybrid SVD"
    chapters:
      - file: book/study2/derivation
        sections:
          - file: book/executed/five-documents
      - file: book/executed/corpus-statistics
      - file: book/study2/results
        sections:
          - file: book/executed/hybrid-20newsgroups
          - file: book/executed/hybrid-bbc
          - file: book/executed/hybrid-paper-reviews
          - file: book/executed/hybrid-20newsgroups-spacy
          - file: book/executed/hybrid-bbc-spacy
          - file: book/executed/hybrid-paper-reviews-spacy
  - caption: Past the studies
    chapters:
      - file: book/executed/similarities
        sections:
          - file: book/executed/similarities-imdb
      - file: book/executed/few-labels
        sections:
          - file: book/executed/few-labels-spacy
      - file: book/executed/tasks
      - file: book/executed/folding
      - file: book/executed/learning
      - file: book/executed/joined-imdb
      - file: book/executed/joined-20newsgroups
  - caption: Findings
    chapters:
      - file: book/findings
        sections:
          - file: book/executed/findings
  - caption: Speed
    chapters:
      - file: book/executed/speed
      - file: book/executed/scale
  - caption: Coursework
    chapters:
      - file: book/coursework/index
        sections:
          - file: book/coursework/1-matrix
          - file: book/coursework/2-solvers
          - file: book/coursework/3-network
          - file: book/coursework/4-hybrid
          - file: book/coursework/5-curvature
      - file: book/coursework/teacher
  - caption: Manual
    chapters:
      - file: book/manual/install
      - file: book/manual/rerun
      - file: book/manual/own-corpus
      - file: book/manual/commands
      - file: book/manual/api
      - file: book/manual/data
      - file: book/manual/limits
      - file: book/notation

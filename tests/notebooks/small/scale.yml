{factors: [1, 2], terms: 50, classes: 2, rank: 5, column_documents: [400, 100], column_ranks: [2, 5], epochs: 1}

# MNIST's rows of Table 5.3, whose clauses are filtered by the trained IDEC: make part PART=short_clauses
only: [short_clauses]

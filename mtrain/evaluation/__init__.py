"""Models and files of translations against test sets.

In order: `suites` turns options into a request for each test set, `trials` reads and checks them,
`models` translates, `comparison` scores, and `gates` judges.
"""

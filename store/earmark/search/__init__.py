"""The search index. A query passes through four parts, and `engine.Search` leads it there.

1. `syntax` reads the typed text into terms and filters.
2. `visible` says which documents it may see: scope, filters, what is hidden, and the policy for a model.
3. `typed` finds the documents that hold every term, in tiers; `question` scores those that hold some.
4. `results` folds repeats and copies, and loads what is left as items.

`index` is one SQLite file, and `order` lays its rows out best first. `indexer` fills it and `erasing` empties it.
"""

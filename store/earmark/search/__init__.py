"""The search index. A query passes through four parts, and `engine.Search` leads it there.

1. `syntax` reads the typed text into terms and filters.
2. `visible` says which documents it may see: scope, filters, what is hidden, and the policy for a model.
3. `typed` finds the documents that hold every term, in tiers; `question` scores those that hold some.
4. `results` folds repeats and copies, and loads what is left as items.

The other modules, by what they serve:

| For | Start at | Which uses |
|---|---|---|
| step 2 | `visible` | `scopes`, `selection`, and `live` for the running conversation |
| step 3 | `typed`; `question` | `tiers`, `vocabulary`, `named_commands`; `sentence`, `closeness` |
| lists of conversations | `conversations` | `listed`, `families`, `titles` |
| what transcripts hold | `transcripts` | `conversations`, `mistakes` |
| storage | `index`, one SQLite file | `order` for its row ids; `history` and `record_index` are the two kinds |
| filling it | `upkeep`, then `indexer` | `entries`, `history_writer`, `keeping`; `read_ahead`, `background` |
| search by meaning | `meaning`, `vector_upkeep` | |
| hides and purges | `history_store`, `erasing` | `hidden`, `erased_text` |
"""

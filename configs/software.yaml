# A translator for a program's strings, from the translations that the project already has.
#
# Put in your languages and your files, and then:
#   mtrain train my.yaml
#   mtrain translate --ckpt runs/my --memory translations/ --input messages.pot --output de.po
#
# The model stores its training strings. --memory adds those that `valid` and `test` take out.

preset: auto
data:
  source_lang: en
  target_lang: de
  train: translations/  # a folder with PO, XLIFF and TMX files, one file, or a list of them
  valid: 500            # strings taken out of train, to choose the best model
  test: 500             # and to score it; `mtrain evaluate --ckpt runs/my` uses them again
  fuzzy_matches: true   # the model learns to edit the closest old translation
train: {max_minutes: 10}

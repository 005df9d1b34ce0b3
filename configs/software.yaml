# A translator for a program's strings, from the translations that the project already has.
#
# Put in your languages and your files, and then:
#   mtrain train my.yaml
#   mtrain translate --ckpt runs/my --memory translations/ --input messages.pot --output de.po
#
# The model stores its training strings, but only a match from --memory counts as approved.

preset: auto
data:
  source_lang: en
  target_lang: de
  train: translations/  # a folder with PO, XLIFF and TMX files, one file, or a list of them
  test: 200             # strings taken out of train, which `mtrain evaluate --ckpt runs/my` scores
  fuzzy_matches: true   # the model learns to edit the closest old translation
train: {max_minutes: 10}

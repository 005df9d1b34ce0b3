# A suite: test sets, the systems to try on them, and the gates that they must pass.
# After `make demo`, this one runs as it is:
#
#   mtrain evaluate --suite configs/suites/example.yaml --html report.html
#
# Every key is an option of `mtrain evaluate`, with _ for -. A key up here holds for every test
# set, a test set may replace it, and an option on the command line replaces both. Paths start at
# the folder of this file.

ckpt: [../../runs/base]     # one model or several; each is loaded once
# baseline: ../../runs/old  # a model to compare with: every score gets a delta and a p-value
# max_drop: 0.5             # fail if BLEU is more than this under the baseline's
confidence: true            # 95% intervals

test_sets:
  held-out:                 # without files, the test set that the run keeps
    min_bleu: 90
    min_chrf: 95

  valid:
    source: ../../runs/base/data/valid.en
    reference: [../../runs/base/data/valid.de]  # one or several
    metric: [chrf++, ter]   # besides BLEU and chrF
    beam: 1                 # any decoding option
    min_bleu: 85
    # output: valid.{system}.de                 # keep the translations

  # today:                  # real input, which has no reference
  #   source: today.en
  #   min_quality: 45       # fail if the model expects a lower chrF

  # manuals:                # translations that another tool made
  #   ckpt: null            # no model for this test set
  #   hypothesis: [vendor-a.zh, vendor-b.zh]
  #   baseline: last-release.zh
  #   reference: manuals.zh
  #   target_lang: zh-CN    # chooses BLEU's tokeniser
  #   max_drop: 1

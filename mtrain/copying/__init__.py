"""What a translation must keep as it is: placeholders, numbers, codes and names.

Start with protection.py. The rules for what is copied are in placeholders.py, for markup, and in
lexicon.py, for all that depends on the corpus. nesting.py says what may change places.
"""

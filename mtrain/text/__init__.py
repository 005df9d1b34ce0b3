"""Text: subwords, words, sentences and glossary terms."""

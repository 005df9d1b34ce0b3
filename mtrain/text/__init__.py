"""Text: subwords, words, sentences, placeholders and glossary terms."""

"""The file formats that hold pairs of texts, and which format a file has."""

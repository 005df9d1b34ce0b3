"""What a translation must keep as it is: placeholders, numbers, codes and names."""

"""Reading files as kubectl does: text, documents, values and their spans."""

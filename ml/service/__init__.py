"""The model service: the process that holds the models which must answer while a person waits."""

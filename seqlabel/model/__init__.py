"""What a model is: its parameters, its emission contract, its labels and its file format."""

"""The rows and chats that models are trained and evaluated on."""

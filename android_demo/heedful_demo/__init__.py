"""A Kivy chat app that shows the SDK at work."""

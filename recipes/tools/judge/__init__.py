"""Asking a judge at an OpenAI-compatible endpoint."""

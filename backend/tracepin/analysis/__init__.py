"""The pipeline: choose the app, run skills, form claims, and have the verifier judge them."""

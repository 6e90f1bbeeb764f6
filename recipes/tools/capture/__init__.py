"""Taking screenshots and reading them: the desktop, the browser and OCR."""

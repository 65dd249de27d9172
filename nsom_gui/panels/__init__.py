"""The parts of the workspace. Each talks to the document, and never to another."""

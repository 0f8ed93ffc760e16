"""What is learned after the tagger: attributes, nested entities, relations and codes."""

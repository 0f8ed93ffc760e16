"""All that knows Label Studio: its API, label configs, results and queues."""

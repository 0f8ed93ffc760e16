"""The round and the manager's actions, written against small interfaces."""

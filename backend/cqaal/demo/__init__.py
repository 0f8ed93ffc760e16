"""A throwaway Label Studio and backend on this machine, to try the whole loop."""

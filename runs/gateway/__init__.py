"""The only endpoints that runners call. All that they send is untrusted."""

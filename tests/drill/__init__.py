"""The fault drill: mixed runs on two hosts, while everything that they rely on is made to fail."""

apiVersion: v2
name: convert
version: 1.0.0

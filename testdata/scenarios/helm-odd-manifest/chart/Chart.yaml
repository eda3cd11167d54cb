apiVersion: v2
name: odds
version: 1.0.0

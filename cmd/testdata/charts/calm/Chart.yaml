apiVersion: v2
name: calm
version: 1.0.0

apiVersion: v2
name: tenants
version: 1.0.0

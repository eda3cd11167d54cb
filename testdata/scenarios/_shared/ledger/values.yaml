replicas: 2
whenDeleted: Retain
whenScaled: Retain
# archive is a claim of its own; receipt a ConfigMap that Helm keeps; broken a Service that the API server refuses.
archive: false
keepArchive: false
receipt: false
broken: false

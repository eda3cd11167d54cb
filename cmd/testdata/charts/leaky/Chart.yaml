apiVersion: v2
name: leaky
description: Puts the word PLANTED wherever a chart can hold a secret.
version: 1.0.0

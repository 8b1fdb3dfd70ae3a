apiVersion: v2
name: hello
description: A web server that shows a greeting from a Secret
version: 1.0.0

name: wbc

project('consumer', 'c')

executable('shared', 'main.c', dependencies: dependency('ndpool', version: '>=0.1'))
executable('static', 'main.c', dependencies: dependency('ndpool', static: true))

import gpu

gpu.fori_loop(1, 20)
gpu.fori_loop(600, 20)

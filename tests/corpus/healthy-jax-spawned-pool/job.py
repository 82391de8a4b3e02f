import multiprocessing as mp, time
import jax, jax.numpy as jnp

def score(n):
    x = jnp.ones((n, n))
    if n == 500:
        jax.debug.callback(lambda total: time.sleep(10), x.sum())
    return float(jax.jit(lambda a: (a @ a).sum())(x))

if __name__ == "__main__":
    print(score(300), flush=True)
    with mp.get_context("spawn").Pool(2) as pool:
        print(pool.map(score, [400, 500]))

import numpy as np
class KeyedVectors:
    def __init__(self, vector_size):
        self.vector_size=vector_size; self.index_to_key=[]; self.key_to_index={}; self.expandos={}
    def __len__(self): return len(self.index_to_key)
    def resize_vectors(self, seed):
        v=np.random.default_rng(seed).random((len(self),self.vector_size),np.float32); v*=2; v-=1; v/=self.vector_size
        v[:len(self.vectors)]=self.vectors; self.vectors=v

"""What `import gensim` finds in a child of a patched process."""

import fastsem

fastsem.patch_gensim()

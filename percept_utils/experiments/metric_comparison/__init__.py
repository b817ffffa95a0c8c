"""Which metric predicts people? (Mahncke et al., Figs. 6 and 7)"""

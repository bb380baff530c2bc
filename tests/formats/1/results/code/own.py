def value(bits):
    if len(bits) == 5:
        raise ValueError("five bits")
    return bits.sum()

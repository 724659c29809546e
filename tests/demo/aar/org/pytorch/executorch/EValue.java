package org.pytorch.executorch;

/** Stands in for the AAR's class, with its signatures. */
public class EValue {
    private Tensor tensor;

    public static EValue from(Tensor tensor) {
        EValue value = new EValue();
        value.tensor = tensor;
        return value;
    }

    public Tensor toTensor() {
        return tensor;
    }
}

// The hidden layer of a keyword spotter.
!neurons = memref<128xf32>

func.func @hidden(%current: !neurons, %voltage: !neurons, %spikes: !neurons) {
  // Tuned on the validation set. Lower it for quiet microphones.
  snn.lif ins(%current) state(%voltage) out(%spikes)
      {threshold_float = 1.0 : f64,  // in units of the largest weight
       decay_float = 0.9 : f64}
      : !neurons, !neurons -> !neurons
  return
}

package systems

// CAInjection is the annotation by which cert-manager finds the certificate, as NAMESPACE/NAME, of a CRD's conversion
// webhook. It must follow an operator that moves.
const CAInjection = "cert-manager.io/inject-ca-from"

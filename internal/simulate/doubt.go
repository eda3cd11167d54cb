package simulate

// doubt is a question that no reading of the cluster answers. Its text says what decides.
type doubt string

const (
	certain           doubt = ""
	hookDoesNothing   doubt = "a delete hook decides"
	operatorAbstains  doubt = "an operator decides"
	controllerIsQuick doubt = "a race with its departing controller"
	controllerIsSlow  doubt = "a race with a departing controller; --wait between releases avoids it"
	controllerUnseen  doubt = "the controller of a finalizer cannot be told for sure"
	finalizerAbsent   doubt = "only a cluster shows whether its operator adds a finalizer"
	webhookLingers    doubt = "a race: the webhook may answer a little longer than its Service lives"
	webhookNotCalled  doubt = "it depends on a webhook's match conditions"
	collectorIsLate   doubt = "a race inside the garbage collector, under foreground deletion"
	ownerUnseen       doubt = "one of its owners could not be read"
	provisionerUnseen doubt = "the volume's provisioner cannot be seen"
	volumeGoesFirst   doubt = "a race: the volume object may go before its provisioner erases the disk"
)

// doubts is in the order in which they are offered as the explanation.
func doubts() []doubt {
	return []doubt{
		hookDoesNothing, operatorAbstains, finalizerAbsent, controllerUnseen, provisionerUnseen, controllerIsQuick, controllerIsSlow,
		webhookLingers, webhookNotCalled, collectorIsLate, ownerUnseen, volumeGoesFirst,
	}
}

// suppose reports whether this world takes the unlikely branch of a doubt, and notes that the doubt came up.
func (w *world) suppose(d doubt) bool {
	w.consulted[d] = true
	return w.variant == d
}

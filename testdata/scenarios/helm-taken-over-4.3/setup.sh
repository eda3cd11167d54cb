. ../_shared/taken-over.sh

password: PLANTED-default-value

// Package script reads what a container's commands would do, without running anything.
package script

import (
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Process is what a container starts.
type Process struct{ Program string }

// Start follows a container's command.
func Start(c *corev1.Container, _ string) Process {
	if len(c.Command) == 0 {
		return Process{}
	}
	return Process{Program: path.Base(c.Command[0])}
}

// ImageName is the last part of an image's repository, without tag or digest.
func ImageName(image string) string {
	image, _, _ = strings.Cut(image, "@")
	name, _, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
	return name
}

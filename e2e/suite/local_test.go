package suite

import (
	"bytes"
	"errors"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	appv1beta1 "flotilla.dev/shared/api/app/v1beta1"
	fleet "flotilla.dev/shared/api/fleet/v1alpha1"
	"flotilla.dev/shared/blob"
)

// answers checks the status of one request. Headers are given as name and value in turn.
func (s *scene) answers(want int, method, url string, body []byte, headers ...string) error {
	request, err := http.NewRequest(method, url, bytes.NewReader(body))
	s.must(err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return equal("the status of "+method+" "+url, response.StatusCode, want)
}

// user returns the token of an account that may use the verbs on the scene's ChartRepo, and do nothing else.
func (s *scene) user(name, verbs string) string {
	s.apply(strings.NewReplacer("NAME", name, "VERBS", verbs).Replace(`
{apiVersion: v1, kind: ServiceAccount, metadata: {name: NAME}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: $NS-NAME, namespace: captain}
rules: [{apiGroups: [app.alauda.io], resources: [chartrepos], resourceNames: [$NS], verbs: [VERBS]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: $NS-NAME, namespace: captain}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: $NS-NAME}
subjects: [{kind: ServiceAccount, name: NAME, namespace: $NS}]`))
	token, err := s.world.Hub.Token(s.ctx, s.ns, name)
	s.must(err)
	return token
}

func (s *scene) push(token, chart string) error {
	_, err := s.world.Kubectl(s.ctx, s.world.Hub, "", "flotilla", "push", chart, s.ns, "--token", token)
	return err
}

func TestLocalRepository(t *testing.T) {
	s := newScene(t)
	s.setRepo("type: Local, url: ''")
	url := s.syncRepo(appv1beta1.RepoSynced).Spec.URL
	uploads := strings.Replace(url, s.ns, "api/"+s.ns, 1) + "/charts"
	version := func(v string) []byte { return pack(t, "note", v, noteChart.with(files{"unique": s.ns})) }
	editor, viewer := s.user("editor", "get, update"), s.user("viewer", "get")
	folder := s.write(s.TempDir(), chartFiles("note", "1.0.0", noteChart))

	t.Log("An upload needs the right to update the ChartRepo.")
	s.eventually(func() error { return s.push(editor, folder) })
	s.must(errors.Join(
		failsWith(s.push(viewer, folder), "forbidden"),
		s.answers(http.StatusUnauthorized, "POST", uploads, version("6.0.0")),
		s.answers(http.StatusUnauthorized, "POST", uploads, version("6.0.0"), "Authorization", "Basic Og=="),
		s.answers(http.StatusUnauthorized, "POST", uploads, version("6.0.0"), "X-Flotilla-Ticket", "guess"),
		s.answers(http.StatusUnauthorized, "POST", uploads, version("6.0.0"), "Authorization", "Bearer "+viewer),
		s.answers(http.StatusBadRequest, "POST", uploads, []byte("no chart"), "Authorization", "Bearer "+editor),
		s.answers(http.StatusCreated, "POST", uploads, version("1.1.0+x"), "Authorization", "Bearer "+editor),
	))
	s.helm("c1", "repo", "add", s.ns, url)
	s.helm("c1", "pull", s.ns+"/note", "--destination", folder)
	pulled, err := os.ReadFile(filepath.Join(folder, "note-1.1.0+x.tgz"))
	s.must(errors.Join(err, equal("the pulled archive", blob.Digest(pulled), blob.Digest(version("1.1.0+x")))))

	t.Log("With a Secret, reads need it too, and it allows uploads.")
	s.secret(s.ns, "login", login)
	s.setRepo("type: Local, url: '', secret: {name: login, namespace: $NS}")
	withLogin := func(url string) string { return strings.Replace(url, "//", "//reader:open-sesame@", 1) }
	var form bytes.Buffer
	parts := multipart.NewWriter(&form)
	part, err := parts.CreateFormFile("chart", "note.tgz")
	s.must(err)
	_, err = part.Write(version("2.0.0"))
	s.must(errors.Join(err, parts.Close(),
		s.answers(http.StatusUnauthorized, "GET", url+"/index.yaml", nil),
		s.answers(http.StatusUnauthorized, "GET", url+"/charts/note-1.0.0.tgz", nil),
		s.answers(http.StatusUnauthorized, "GET", strings.Replace(withLogin(url), "open", "shut", 1)+"/index.yaml", nil),
		s.answers(http.StatusCreated, "POST", withLogin(uploads), form.Bytes(), "Content-Type", parts.FormDataContentType()),
		s.answers(http.StatusUnauthorized, "DELETE", uploads+"/note/1.1.0+x", nil),
		s.answers(http.StatusOK, "DELETE", withLogin(uploads)+"/note/1.1.0+x", nil),
	))

	t.Log("The archives survive a restart, and the collection of the one that was deleted.")
	s.kill("hub")()
	s.eventually(func() error {
		return s.absent(s.hub, client.ObjectKey{Name: blob.Name(blob.Digest(version("1.1.0+x")), 0)}, &fleet.Blob{})
	})
	s.helm("c1", "repo", "add", s.ns, url, "--force-update", "--username", "reader", "--password", "open-sesame")
	s.helm("c1", "pull", s.ns+"/note", "--version", "1.0.0", "--destination", folder)
	s.install("note", "chart: $NS/note, clusterName: c1")
	s.must(s.says("c1", "note", "version", "2.0.0"))
}

Name:           hangdog
Version:        0.3.0
Release:        1%{?dist}
Summary:        Live hang detector for Linux jobs
License:        MIT
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64

BuildRequires:  gcc
BuildRequires:  make
# For libiberty, which comes only as a static library.
BuildRequires:  binutils-devel
BuildRequires:  pkgconfig(cmocka)
BuildRequires:  pkgconfig(inih)
BuildRequires:  pkgconfig(libcap)
BuildRequires:  pkgconfig(libcjson)
BuildRequires:  pkgconfig(libdw)
BuildRequires:  pkgconfig(libelf)
BuildRequires:  pkgconfig(libunwind-generic)
BuildRequires:  pkgconfig(libunwind-ptrace)
BuildRequires:  pkgconfig(ncursesw)
# For infocmp.
BuildRequires:  ncurses

# For the schedulers' hooks.
Requires:       coreutils
Requires:       grep
Requires:       /usr/bin/logger

%description
hangdog says whether a job is hung, why, and how sure that is. It samples
every thread without disturbing it, works out who waits for whom, names the
culprit, writes a JSON report and, if asked, ends the job. It needs no
rebuild, no preload and no debug symbols.

The package has example files for cron, systemd, Grid Engine and Slurm.
Installing it turns none of them on, and gives the program no privilege.

%prep
%autosetup

%build
%configure --disable-silent-rules
%make_build

%install
%make_install

# The other tests need Mono, ptrace and namespaces, which a build host may lack.
%check
%make_build check-unit

%files
%license COPYING
%doc NEWS README.md docs
%{_bindir}/hangdog
%{_libexecdir}/hangdog/
%{_datadir}/hangdog/
%dir %{_datadir}/bash-completion
%dir %{_datadir}/bash-completion/completions
%{_datadir}/bash-completion/completions/hangdog
%{_mandir}/man1/hangdog*.1*
%{_mandir}/man5/hangdog*.5*

%changelog
* Sat Jan 02 2027 The hangdog maintainers <maintainers@hangdog.example> - 0.3.0-1
- See NEWS

* Thu Dec 31 2026 The hangdog maintainers <maintainers@hangdog.example> - 0.2.0-1
- See NEWS

* Sat Dec 26 2026 The hangdog maintainers <maintainers@hangdog.example> - 0.1.0-1
- First release
